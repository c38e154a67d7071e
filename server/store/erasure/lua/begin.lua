#!lua flags=allow-oom
-- Stores a plan, moves its players' and bots' records into it, and reserves their old and new names.
--
-- key  plan, players, bots, meta, tokens, the account's own_tokens
-- arg  plan (as JSON), reserved (the record of a name that no player has)
-- Returns 'begun', 'busy' if there is a plan already, or 'taken' if a player has one of the new names.
if redis.call('EXISTS', key.plan) == 1 then return 'busy' end
local plan = cjson.decode(arg.plan)
for old, new in pairs(plan.names) do
  local holder = redis.call('HGET', key.players, new:lower())
  if old ~= new and holder and holder ~= arg.reserved then return 'taken' end
end

redis.call('HSET', key.plan, 'plan', arg.plan)
for old, new in pairs(plan.names) do
  local name = old:lower()
  local player, bot = redis.call('HGET', key.players, name), redis.call('HGET', key.bots, name)
  if player then redis.call('HSET', key.plan, 'player:' .. name, player) end
  if bot and not plan.erasing then redis.call('HSET', key.plan, 'bot:' .. name, bot) end
  redis.call('HDEL', key.bots, name)
  redis.call('HSET', key.players, name, arg.reserved, new:lower(), arg.reserved)
end
if plan.erasing then
  for _, hash in ipairs(redis.call('HVALS', key.own_tokens)) do redis.call('HDEL', key.tokens, hash) end
  redis.call('DEL', key.own_tokens)
end
redis.call('HINCRBY', key.meta, 'revocations', 1)
return 'begun'
