#!lua flags=allow-oom
-- Notes that an account has signed in, if it is on the roster. A full store must not keep anyone out.
--
-- KEYS  the roster, those of it who have signed in
-- ARGV  the account in lower case
if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then redis.call('SADD', KEYS[2], ARGV[1]) end
