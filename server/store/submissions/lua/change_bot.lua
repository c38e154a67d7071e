#!lua flags=allow-oom
-- Replaces a bot's record and its player. A full store must still let a bot be stopped, and a trial end.
--
-- key  bots, players; bundle, of the version that was tried; deadline and extension, if the deadline binds
--      the caller
-- arg  name (in lower case); before, the bot's JSON as it was read; bot and player, as JSON; trial, a log or ''
-- Returns {'done'}, {'changed'} if the bot is not as it was read, or {'closed', the deadline}.
if redis.call('HGET', key.bots, arg.name) ~= arg.before then return {'changed'} end
local closes = key.deadline and redis.call('HGET', key.deadline, 'closes_ms')
if closes then
  closes = math.max(closes, redis.call('HGET', key.extension, 'closes_ms') or 0)
  local time = redis.call('TIME')
  if time[1] * 1000 + time[2] / 1000 >= closes then return {'closed', closes} end
end
redis.call('HSET', key.bots, arg.name, arg.bot)
redis.call('HSET', key.players, arg.name, arg.player)
if arg.trial ~= '' then redis.call('HSET', key.bundle, 'trial', arg.trial) end
return {'done'}
