#!lua flags=allow-oom
-- Ends a plan, once. Erased names are forgotten, and a name that was taken away stays reserved.
--
-- key  plan, players, bots, meta
-- arg  plan (as JSON); players and bots, each a JSON object of records by their new lower-case names
if redis.call('HGET', key.plan, 'plan') ~= arg.plan then return end
local plan = cjson.decode(arg.plan)
if plan.erasing then
  for old in pairs(plan.names) do redis.call('HDEL', key.players, old:lower()) end
end
for name, player in pairs(cjson.decode(arg.players)) do redis.call('HSET', key.players, name, player) end
for name, bot in pairs(cjson.decode(arg.bots)) do redis.call('HSET', key.bots, name, bot) end
redis.call('DEL', key.plan)
redis.call('HINCRBY', key.meta, 'revocations', 1)
