#!lua flags=allow-oom
-- Has a match's clock looked at and its filing done again. Either may turn out not to be needed.
--
-- KEYS  the log, the deadlines, the outbox
-- ARGV  the match's id, when; 1 to pass over a log that expires, whose end has been filed
if ARGV[3] ~= '1' or redis.call('PTTL', KEYS[1]) == -1 then
  redis.call('ZADD', KEYS[2], ARGV[2], ARGV[1])
  redis.call('ZADD', KEYS[3], ARGV[2], ARGV[1] .. ':0')
end
