#!lua
-- Gives a player its one ticket on a ladder, or renews it. A later request takes the ticket over.
--
-- KEYS  the tickets, their lapses, the request's fate, live games by player, the player's versions in the season
-- ARGV  the player, the ticket, now, when it lapses, the version, how many versions a season allows (0: no season)
-- Returns {'settled', fate}, {'versions'} or {'waiting', the player's live games}.
local player, ticket, now, lapses, version, most = unpack(ARGV)
local fate = redis.call('GET', KEYS[3])
if fate then return {'settled', fate} end
if most ~= '0' and redis.call('SISMEMBER', KEYS[5], version) == 0 then
  if redis.call('SCARD', KEYS[5]) >= tonumber(most) then return {'versions'} end
  redis.call('SADD', KEYS[5], version)
end
local since = now
if tonumber(redis.call('ZSCORE', KEYS[2], player) or 0) > tonumber(now) then
  since = string.match(redis.call('HGET', KEYS[1], player) or '', '^%d+') or now
end
redis.call('HSET', KEYS[1], player, since .. ' ' .. ticket)
redis.call('ZADD', KEYS[2], lapses, player)
return {'waiting', redis.call('HGET', KEYS[4], player) or '0'}
