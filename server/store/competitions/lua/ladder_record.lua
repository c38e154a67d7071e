#!lua flags=allow-oom
-- Keeps a rated result and counts it, once. A bot that forfeits too many games in a row is benched.
--
-- KEYS  results, voided matches, the season's tally, entries, roster and counts, the winner's and the loser's rivals,
--       then the season's list of matches, the winner's and the loser's lists and their sets of seasons,
--       the season's forfeits, the rulings, the acts
-- ARGV  the match id, the winner, its version, the loser, its version, then the result, the season,
--       the winner's and the loser's owners, when they were paired, how the game ended ('played', 'forfeit' or ''),
--       now, the forfeits that bench, the first and the longest benching in ms, the reason for it
-- Returns 1 if the result is new.
local id, winner, _, loser, version, result, season = unpack(ARGV, 1, 7)
local paired, ending, now, limit, shortest, longest, reason = unpack(ARGV, 10)
if redis.call('HSETNX', KEYS[1], id, result) == 0 then return 0 end
for list = 9, 11 do redis.call('RPUSH', KEYS[list], id) end
for set = 12, 13 do redis.call('SADD', KEYS[set], season) end
if redis.call('SISMEMBER', KEYS[2], id) == 1 then return 1 end

local entries, numbers = {ARGV[2] .. ' ' .. ARGV[3], ARGV[4] .. ' ' .. ARGV[5]}, {}
for side, entry in ipairs(entries) do
  redis.call('HSETNX', KEYS[4], entry, redis.call('HLEN', KEYS[4]))
  numbers[side] = redis.call('HGET', KEYS[4], entry)
  if tonumber(string.match(redis.call('HGET', KEYS[5], numbers[side]) or '0', '%d+$')) < tonumber(paired) then
    redis.call('HSET', KEYS[5], numbers[side], table.concat({entry, ARGV[7 + side], paired}, ' '))
  end
end
redis.call('HINCRBY', KEYS[6], numbers[1] .. ' ' .. numbers[2], 1)
redis.call('HINCRBY', KEYS[7], '+' .. loser, 1)
redis.call('HINCRBY', KEYS[8], '-' .. winner, 1)
redis.call('HINCRBY', KEYS[3], 'changes', 1)

if ending == 'played' then redis.call('HDEL', KEYS[14], unpack(entries)) end
if ending ~= 'forfeit' then return 1 end
local forfeits = redis.call('HINCRBY', KEYS[14], entries[2], 1)
local ruling = redis.call('HGET', KEYS[15], string.lower(loser))
if forfeits % limit == 0 and not (ruling and cjson.decode(ruling).until_ms == 0) then
  local ends = now + math.min(shortest * 2 ^ (forfeits / limit - 1), longest)
  redis.call('RPUSH', KEYS[16],
    cjson.encode({time_ms = tonumber(now), by = 'salvo', act = 'bench', subject = loser, reason = reason}))
  redis.call('HSET', KEYS[15], string.lower(loser),
    cjson.encode({banned = false, reason = reason, until_ms = ends, version = version}))
end
return 1
