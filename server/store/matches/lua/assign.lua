#!lua flags=allow-oom
-- Gives a live match to one of the clients that attend as a player, or takes back a match that is over.
--
-- KEYS  the player's holders and attendants, its account's taken seats and open challenges
-- ARGV  match id, the player's standing ('asking', 'offered', 'playing' or 'over'), the player,
--       the wake channel, the client that asked for the match or ''
local id, state, player, channel, asker = unpack(ARGV)
if state ~= 'asking' then
  redis.call('SREM', KEYS[4], id)
elseif redis.call('SISMEMBER', KEYS[3], id) == 0 then -- Otherwise this is a repeat, or comes after 'playing'.
  redis.call('SADD', KEYS[4], id)
end
if state == 'over' then
  redis.call('HDEL', KEYS[1], id)
  redis.call('SREM', KEYS[3], id)
  return
end
if state ~= 'offered' then redis.call('SADD', KEYS[3], id) end
if redis.call('HSETNX', KEYS[1], id, '') == 0 then return end

local client = asker
if redis.call('HEXISTS', KEYS[2], client) == 0 then client = redis.call('HRANDFIELD', KEYS[2]) end
while client do
  local replica = redis.call('HGET', KEYS[2], client)
  if redis.call('SPUBLISH', channel .. replica, table.concat({'assigned', player, client, id}, ' ')) > 0 then
    return redis.call('HSET', KEYS[1], id, client)
  end
  redis.call('HDEL', KEYS[2], client)
  client = redis.call('HRANDFIELD', KEYS[2])
end
