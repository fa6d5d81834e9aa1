"""Usage: dump_redis.py PORT FOLDER

Prints, as JSON, the commands that put every key of a Redis server back. Bytes are written as
Latin-1, FOLDER as /project, and this host's name as "host".
"""
import json
import socket
import sys


def read_reply(stream):
    line = stream.readline()[:-2]
    if line.startswith(b"*"):
        return [read_reply(stream) for _ in range(int(line[1:]))]
    if line.startswith(b"$"):
        return stream.read(int(line[1:]) + 2)[:-2].decode("latin-1")
    return line[1:].decode()


def call(stream, *words):
    stream.write(b"*%d\r\n" % len(words))
    for word in words:
        stream.write(b"$%d\r\n%s\r\n" % (len(word), word.encode("latin-1")))
    stream.flush()
    return read_reply(stream)


def restoring_commands(stream, key):
    kind = call(stream, "TYPE", key)
    if kind == "stream":
        return [["XADD", key, id, *fields] for id, fields in call(stream, "XRANGE", key, "-", "+")]
    if kind == "set":
        return [["SADD", key, *sorted(call(stream, "SMEMBERS", key))]]
    return [["HSET", key, *call(stream, "HGETALL", key)]]


def main(port, folder):
    stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
    commands = [command for key in sorted(call(stream, "KEYS", "*"))
                for command in restoring_commands(stream, key)]
    text = "[\n" + ",\n".join(json.dumps(command) for command in commands) + "\n]"
    print(text.replace(folder, "/project").replace(f'"{socket.gethostname()}-', '"host-'))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
