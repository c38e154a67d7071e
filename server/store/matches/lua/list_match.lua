#!lua flags=allow-oom
-- Puts a match in a list of live matches, or moves it from there to a list of ended ones.
-- Older matches may be kept for longer than this one, so the list's life only grows, and age alone
-- removes no entry.
--
-- KEYS  the live list, the ended list
-- ARGV  its entry while live; then, if it is over: its entry as ended ('' if it was never played),
--       the entry before which ended matches may have expired, how long this one is kept in ms,
--       how many entries to return, a random fraction that says which
-- Returns some of the entries whose matches may have expired.
if not ARGV[2] then
  redis.call('ZADD', KEYS[1], 0, ARGV[1])
  return {}
end
redis.call('ZREM', KEYS[1], ARGV[1])
if ARGV[2] == '' then return {} end
redis.call('ZADD', KEYS[2], 0, ARGV[2])
if redis.call('PEXPIRE', KEYS[2], ARGV[4], 'NX') == 0 then redis.call('PEXPIRE', KEYS[2], ARGV[4], 'GT') end

local old = redis.call('ZLEXCOUNT', KEYS[2], '-', '(' .. ARGV[3])
local count = math.min(old, tonumber(ARGV[5]))
if count == 0 then return {} end
local first = math.floor(ARGV[6] * (old - count + 1))
return redis.call('ZRANGE', KEYS[2], first, first + count - 1)
