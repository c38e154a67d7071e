#!lua
-- Stores a chunk of an upload, which lasts for a while after its latest chunk.
--
-- key  uploads, the account's; upload
-- arg  id, index, data, keep_ms; most (open uploads of an account)
-- Returns 0, or the milliseconds until the account may open another upload.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', key.uploads, '-inf', now)
if not redis.call('ZSCORE', key.uploads, arg.id) and redis.call('ZCARD', key.uploads) >= tonumber(arg.most) then
  return redis.call('ZRANGE', key.uploads, 0, 0, 'WITHSCORES')[2] - now
end
redis.call('ZADD', key.uploads, now + arg.keep_ms, arg.id)
redis.call('HSET', key.upload, arg.index, arg.data)
redis.call('PEXPIRE', key.uploads, arg.keep_ms)
redis.call('PEXPIRE', key.upload, arg.keep_ms)
return 0
