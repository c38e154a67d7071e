#!lua flags=allow-oom
-- Replaces a bot's record and its player. A full store must still let a bot be stopped, and a trial end.
--
-- key  bots, players; bundle, of the version that was tried
-- arg  name (in lower case); before, the bot's JSON as it was read; bot and player, as JSON; trial, a log or ''
-- Returns 1, or 0 if the bot is not as it was read.
if redis.call('HGET', key.bots, arg.name) ~= arg.before then return 0 end
redis.call('HSET', key.bots, arg.name, arg.bot)
redis.call('HSET', key.players, arg.name, arg.player)
if arg.trial ~= '' then redis.call('HSET', key.bundle, 'trial', arg.trial) end
return 1
