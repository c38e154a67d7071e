#!lua flags=allow-oom
-- Replaces a kept result with another of the same match. If the winner differs, the counts follow, once.
--
-- key  results, voided; the season's tally, entries and counts; winner_rivals, loser_rivals
-- arg  id, result, seat (the winning one, from 0); winner, winner_version, loser, loser_version
local seat_before = cjson.decode(redis.call('HGET', key.results, arg.id))[6]
redis.call('HSET', key.results, arg.id, arg.result)
if seat_before == tonumber(arg.seat) or redis.call('SISMEMBER', key.voided, arg.id) == 1 then return end

local function move(hash, from, to)
  if redis.call('HINCRBY', hash, from, -1) == 0 then redis.call('HDEL', hash, from) end
  redis.call('HINCRBY', hash, to, 1)
end
local winner, loser = unpack(redis.call('HMGET', key.entries,
  arg.winner .. ' ' .. arg.winner_version, arg.loser .. ' ' .. arg.loser_version))
move(key.counts, loser .. ' ' .. winner, winner .. ' ' .. loser)
move(key.winner_rivals, '-' .. arg.loser, '+' .. arg.loser)
move(key.loser_rivals, '+' .. arg.winner, '-' .. arg.winner)
redis.call('HINCRBY', key.tally, 'changes', 1)
