#!lua flags=allow-oom
-- Takes a lease that is free. A script, because a full store refuses a plain SET.
--
-- KEYS  the lease
-- ARGV  for how many ms
-- Returns 1 if it did.
return redis.call('SET', KEYS[1], '', 'NX', 'PX', ARGV[1]) and 1 or 0
