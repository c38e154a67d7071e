#!lua
-- How many live matches count against an account. With no allow-oom flag, a full store refuses
-- this script, and so the new match that it is asked about.
--
-- KEYS  the account's taken seats
-- ARGV  a match that is not to be counted, since asking for it again is a retry
return redis.call('SCARD', KEYS[1]) - redis.call('SISMEMBER', KEYS[1], ARGV[1])
