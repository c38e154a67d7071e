#!lua
-- Keeps one host's log of a bot's match, and drops the oldest logs beyond a count.
--
-- KEYS  the bot's logs, their order
-- ARGV  "match id:host id", the log, how many to keep
if redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) == 1 then redis.call('LPUSH', KEYS[2], ARGV[1]) end
while redis.call('LLEN', KEYS[2]) > tonumber(ARGV[3]) do
  redis.call('HDEL', KEYS[1], redis.call('RPOP', KEYS[2]))
end
