#!lua flags=allow-oom
-- Withdraws grounds for voiding a result. When none is left, the result counts again, once.
--
-- key  voided, grounds; the season's tally, entries, roster and counts; winner_rivals, loser_rivals
-- arg  id, withdrawn (a character for each ground), ended (when); winner, winner_version, winner_owner,
--      and the same for the loser
-- Returns 1 if it restored the result.
local left = string.gsub(redis.call('HGET', key.grounds, arg.id) or '', '[' .. arg.withdrawn .. ']', '')
if left ~= '' then
  redis.call('HSET', key.grounds, arg.id, left)
  return 0
end
redis.call('HDEL', key.grounds, arg.id)
if redis.call('SREM', key.voided, arg.id) == 0 then return 0 end

-- A result that was voided before it came has never been counted, so its entries may be new.
local function number_of(entry, owner)
  redis.call('HSETNX', key.entries, entry, redis.call('HLEN', key.entries))
  local number = redis.call('HGET', key.entries, entry)
  redis.call('HSETNX', key.roster, number, table.concat({entry, owner, arg.ended}, ' '))
  return number
end
local winner = number_of(arg.winner .. ' ' .. arg.winner_version, arg.winner_owner)
local loser = number_of(arg.loser .. ' ' .. arg.loser_version, arg.loser_owner)
redis.call('HINCRBY', key.counts, winner .. ' ' .. loser, 1)
redis.call('HINCRBY', key.winner_rivals, '+' .. arg.loser, 1)
redis.call('HINCRBY', key.loser_rivals, '-' .. arg.winner, 1)
redis.call('HINCRBY', key.tally, 'changes', 1)
return 1
