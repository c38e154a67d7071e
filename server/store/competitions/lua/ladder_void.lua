#!lua flags=allow-oom
-- Marks a rated match as voided, once, and takes its result out of the counts if it is in them.
--
-- KEYS  results, voided matches, then, if the caller has read a result: the season's tally, entries, roster
--       and counts, the winner's and the loser's rivals
-- ARGV  the match id, then, with a result: the winner, its version, the loser, its version
-- Returns 1 if it voided the match, 0 if that was done before, and -1 if a result has come since the caller looked.
local id, winner, _, loser = unpack(ARGV)
if not winner and redis.call('HEXISTS', KEYS[1], id) == 1 then return -1 end
if redis.call('SADD', KEYS[2], id) == 0 then return 0 end
if not winner then return 1 end

local function take(key, field)
  if redis.call('HINCRBY', key, field, -1) == 0 then redis.call('HDEL', key, field) end
end
local numbers = redis.call('HMGET', KEYS[4], ARGV[2] .. ' ' .. ARGV[3], ARGV[4] .. ' ' .. ARGV[5])
take(KEYS[6], numbers[1] .. ' ' .. numbers[2])
take(KEYS[7], '+' .. loser)
take(KEYS[8], '-' .. winner)
redis.call('HINCRBY', KEYS[3], 'changes', 1)
return 1
