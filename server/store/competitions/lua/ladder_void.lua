#!lua flags=allow-oom
-- Marks a rated match as voided, once, and takes its result out of the counts if it is in them.
--
-- key  results, voided; and if the caller has read a result: grounds, the season's tally, entries and counts,
--      winner_rivals, loser_rivals
-- arg  id; and with a result: ground (a character), winner, winner_version, loser, loser_version
-- Returns 1 if it voided the match, 0 if that was done before, and -1 if a result has come since the caller looked.
if not arg.winner and redis.call('HEXISTS', key.results, arg.id) == 1 then return -1 end
if arg.winner then
  local grounds = redis.call('HGET', key.grounds, arg.id) or ''
  if not string.find(grounds, arg.ground, 1, true) then redis.call('HSET', key.grounds, arg.id, grounds .. arg.ground) end
end
if redis.call('SADD', key.voided, arg.id) == 0 then return 0 end
if not arg.winner then return 1 end

local function take(hash, field)
  if redis.call('HINCRBY', hash, field, -1) == 0 then redis.call('HDEL', hash, field) end
end
local numbers = redis.call('HMGET', key.entries,
  arg.winner .. ' ' .. arg.winner_version, arg.loser .. ' ' .. arg.loser_version)
take(key.counts, numbers[1] .. ' ' .. numbers[2])
take(key.winner_rivals, '+' .. arg.loser)
take(key.loser_rivals, '-' .. arg.winner)
redis.call('HINCRBY', key.tally, 'changes', 1)
return 1
