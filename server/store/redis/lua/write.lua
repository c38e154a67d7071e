#!lua flags=allow-oom
-- Runs one command on one key. A script, because a full store refuses the plain command.
--
-- KEYS  the key
-- ARGV  the command, then its arguments after the key
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
