-- SPDX-License-Identifier: GPL-2.0
-- For each line of input, that many rounds under 20 frames.
{-# LANGUAGE BangPatterns #-}
import System.IO

spin :: Int -> Int -> Int
spin 0 !total = total
spin left !total = spin (left - 1) (total * 31 + left)

nest :: Int -> Int -> Int
nest 0 total = spin 20000 total
nest depth total = nest (depth - 1) total + 1

rounds :: Int -> Int -> Int
rounds 0 !total = total
rounds left !total = rounds (left - 1) (nest 16 total)

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  getContents >>= mapM_ (\line -> print (rounds (read line) 1)) . lines
