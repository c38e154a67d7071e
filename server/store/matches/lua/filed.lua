#!lua flags=allow-oom
-- Takes a match out of the outbox.
-- The log of a match that is over starts to expire only here, once nothing more needs it.
--
-- KEYS  the outbox, the log, the match's visits
-- ARGV  the outbox's member, how long to keep the log in ms (0 while the match is live)
redis.call('ZREM', KEYS[1], ARGV[1])
if ARGV[2] ~= '0' then
  redis.call('PEXPIRE', KEYS[2], ARGV[2], 'NX')
  redis.call('DEL', KEYS[3])
end
