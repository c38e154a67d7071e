#!lua
-- Hands in a version, at the time of the store's clock. Only success is counted.
--
-- key  bots, players, meta; the account's own_bots, own_players and hand_ins; staged, which becomes bundle;
--      dropped1, dropped2 and so on, the bundles of versions that are no longer kept; deadline and extension,
--      if the deadline binds the caller
-- arg  name (in lower case); before, the bot's JSON as it was read, or ''; bot, its new JSON, whose first
--      version is this one; player (as JSON); most_players, most_bots and most_hand_ins (an hour)
-- Returns {'in', the bot's JSON}, {'changed'} if it is not as it was read, {'taken'}, {'bots'} or {'players'}
-- if the account has all that it may, {'wait', milliseconds}, {'closed', the deadline}, or {'unstaged'}.
local HOUR = 3600000
if (redis.call('HGET', key.bots, arg.name) or '') ~= arg.before then return {'changed'} end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local closes = key.deadline and redis.call('HGET', key.deadline, 'closes_ms')
if closes then
  closes = math.max(closes, redis.call('HGET', key.extension, 'closes_ms') or 0)
  if now >= closes then return {'closed', closes} end
end

local bot = cjson.decode(arg.bot)
local existing = redis.call('HGET', key.players, arg.name)
if existing then
  local player = cjson.decode(existing)
  if player.account ~= bot.account or player.person or player.name ~= bot.name then return {'taken'} end
elseif redis.call('SCARD', key.own_players) >= tonumber(arg.most_players) then
  return {'players'}
end
if arg.before == '' and redis.call('SCARD', key.own_bots) >= tonumber(arg.most_bots) then return {'bots'} end
local most = tonumber(arg.most_hand_ins)
local oldest = redis.call('LINDEX', key.hand_ins, most - 1)
if oldest and oldest + HOUR > now then return {'wait', oldest + HOUR - now} end
if redis.call('HLEN', key.staged) ~= bot.versions[1].chunk_count then return {'unstaged'} end

bot.versions[1].submitted_ms = now
local stored = cjson.encode(bot)
redis.call('HSET', key.bots, arg.name, stored)
redis.call('HSET', key.players, arg.name, arg.player)
redis.call('SADD', key.own_bots, arg.name)
redis.call('SADD', key.own_players, arg.name)
-- A player that becomes hosted is no longer its owner's to play, so replicas must check their callers again.
if existing and arg.before == '' then redis.call('HINCRBY', key.meta, 'revocations', 1) end

local trial = redis.call('HGET', key.bundle, 'trial')
redis.call('RENAME', key.staged, key.bundle)
redis.call('PERSIST', key.bundle)
if trial then redis.call('HSET', key.bundle, 'trial', trial) end
for name, dropped in pairs(key) do
  if name:find('^dropped') then redis.call('UNLINK', dropped) end
end
redis.call('LPUSH', key.hand_ins, now)
redis.call('LTRIM', key.hand_ins, 0, most - 1)
redis.call('PEXPIRE', key.hand_ins, HOUR)
return {'in', stored}
