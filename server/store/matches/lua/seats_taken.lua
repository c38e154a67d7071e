#!lua
-- How many live matches count against an account. With no allow-oom flag, a full store refuses
-- this script, and so the new match that it is asked about.
--
-- KEYS  the account's taken seats and open challenges
-- ARGV  a match that is not to be counted, since asking for it again is a retry
-- Returns the two counts.
local function count(set) return redis.call('SCARD', set) - redis.call('SISMEMBER', set, ARGV[1]) end
return {count(KEYS[1]), count(KEYS[2])}
