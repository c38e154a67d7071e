#!lua flags=allow-oom
-- Notes a challenge that came to nothing. Noting it again changes nothing.
--
-- KEYS  the withdrawn challenges of one account to one player
-- ARGV  match id, when it was withdrawn, how many to keep, and for how many milliseconds
redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -1 - ARGV[3])
redis.call('PEXPIRE', KEYS[1], ARGV[4])
