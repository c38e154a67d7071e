#!lua flags=allow-oom
-- Keeps a rated result and counts it, once. A bot that forfeits too many games in a row is benched.
--
-- key  results, voided, rulings, acts; the season's tally, entries, roster, counts, forfeits and matches;
--      and for the winner and the loser: winner_rivals, winner_matches, winner_seasons, and so on
-- arg  id, result, season, paired (when), now; winner, winner_version, winner_owner, and the same for the loser;
--      ending ('played', 'forfeit' or ''); most_forfeits, shortest and longest (benchings, in ms), reason
-- Returns 1 if the result is new.
if redis.call('HSETNX', key.results, arg.id, arg.result) == 0 then return 0 end
for _, list in ipairs({key.matches, key.winner_matches, key.loser_matches}) do redis.call('RPUSH', list, arg.id) end
for _, set in ipairs({key.winner_seasons, key.loser_seasons}) do redis.call('SADD', set, arg.season) end
if redis.call('SISMEMBER', key.voided, arg.id) == 1 then return 1 end

local function number_of(entry, owner)
  redis.call('HSETNX', key.entries, entry, redis.call('HLEN', key.entries))
  local number = redis.call('HGET', key.entries, entry)
  if tonumber(string.match(redis.call('HGET', key.roster, number) or '0', '%d+$')) < tonumber(arg.paired) then
    redis.call('HSET', key.roster, number, table.concat({entry, owner, arg.paired}, ' '))
  end
  return number
end
local winner, loser = arg.winner .. ' ' .. arg.winner_version, arg.loser .. ' ' .. arg.loser_version
local pair = number_of(winner, arg.winner_owner) .. ' ' .. number_of(loser, arg.loser_owner)
redis.call('HINCRBY', key.counts, pair, 1)
redis.call('HINCRBY', key.winner_rivals, '+' .. arg.loser, 1)
redis.call('HINCRBY', key.loser_rivals, '-' .. arg.winner, 1)
redis.call('HINCRBY', key.tally, 'changes', 1)

if arg.ending == 'played' then redis.call('HDEL', key.forfeits, winner, loser) end
if arg.ending ~= 'forfeit' then return 1 end
local forfeits = redis.call('HINCRBY', key.forfeits, loser, 1)
local ruling = redis.call('HGET', key.rulings, string.lower(arg.loser))
local sound, lapses = pcall(function() return not ruling or cjson.decode(ruling).until_ms > 0 end)
if forfeits % arg.most_forfeits == 0 and sound and lapses then
  local ends = arg.now + math.min(arg.shortest * 2 ^ (forfeits / arg.most_forfeits - 1), arg.longest)
  redis.call('RPUSH', key.acts,
    cjson.encode({time_ms = tonumber(arg.now), by = 'salvo', act = 'bench', subject = arg.loser, reason = arg.reason}))
  redis.call('HSET', key.rulings, string.lower(arg.loser),
    cjson.encode({banned = false, reason = arg.reason, until_ms = ends, version = arg.loser_version}))
end
return 1
