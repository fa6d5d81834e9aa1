/* Source is compiled, never run. */
#include <lauxlib.h>

#include "subject.h"

static bool parses(const char *text, size_t size) {
    bool is_bytecode = size && *text == *LUA_SIGNATURE;
    lua_State *lua = is_bytecode ? NULL : luaL_newstate();
    if (!lua) return false;
    int problem = luaL_loadbuffer(lua, text, size, "race");
    lua_close(lua);
    return !problem;
}
