#!lua flags=allow-oom
-- Replaces or removes one item of a key, if it is as it was read. The key keeps its expiry.
--
-- key  key
-- arg  kind (the key's type); field and value, as read; new_field ('' to remove the item) and new_value;
--      revision, for a hash whose readers check one, or ''
-- A list's field is an index, a set's is the member, and a sorted set's value is the score.
local call = redis.call
local moved, kept = arg.new_field ~= arg.field, arg.new_field ~= ''
if arg.kind == 'string' then
  if call('GET', key.key) == arg.value then call('SET', key.key, arg.new_value, 'KEEPTTL') end
elseif arg.kind == 'list' then
  if call('LINDEX', key.key, arg.field) == arg.value then call('LSET', key.key, arg.field, arg.new_value) end
elseif arg.kind == 'set' then
  if kept and call('SISMEMBER', key.key, arg.field) == 1 then call('SADD', key.key, arg.new_field) end
  call('SREM', key.key, arg.field)
elseif arg.kind == 'zset' then
  if kept and call('ZSCORE', key.key, arg.field) then call('ZADD', key.key, arg.value, arg.new_field) end
  call('ZREM', key.key, arg.field)
elseif call('HGET', key.key, arg.field) == arg.value then
  if kept then call('HSET', key.key, arg.new_field, arg.new_value) end
  if moved then call('HDEL', key.key, arg.field) end
  if arg.revision ~= '' then call('HSET', key.key, 'revision', arg.revision) end
end
