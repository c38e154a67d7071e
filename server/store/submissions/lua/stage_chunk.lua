#!lua
-- Stores a chunk of a bundle, which expires if its replica dies before handing it in.
--
-- KEYS  the staged bundle
-- ARGV  the index, the chunk, milliseconds to keep it
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
