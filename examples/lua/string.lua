-- Prints the value of the string literal with which the file begins, under any Lua.
-- Only that literal is cut out and evaluated, so an input is never run as a program.
local file = assert(io.open(arg[1], "rb"))
local text = file:read("*a")

local function literal_end()
  local level = text:match("^%[(=*)%[")
  if level then
    return select(2, text:find("]" .. level .. "]", #level + 3, true))
  end
  local quote, at = text:match("^[\"']"), 2
  while quote and at <= #text do
    local character = text:sub(at, at)
    if character == quote then return at end
    at = at + (character == "\\" and 2 or 1)
  end
end

local function reject(message)
  io.stderr:write(message, "\n")
  os.exit(1)
end

local last = literal_end()
if not last then reject("no whole string literal") end
local chunk, message = (loadstring or load)("return " .. text:sub(1, last), "=literal")
if not chunk then reject(message) end
io.write(chunk())
