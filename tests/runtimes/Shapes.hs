-- SPDX-License-Identifier: GPL-2.0
--
-- Runs each kind of Haskell frame under callers that the suite knows. No call
-- from one of these functions to another is a tail call.
--
-- Usage: shapes ROUNDS | shapes serve | shapes sleep | shapes libraries
module Main where

import Control.Exception (ArithException (..), catch, evaluate, throwIO)
import Data.List (sort)
import qualified Data.Map as Map
import qualified Data.Text as Text
import Foreign.C.Types (CLong (..))
import Foreign.Ptr (FunPtr)
import GHC.Conc (atomically, newTVar, readTVar)
import System.Environment (getArgs)
import System.IO (hFlush, stdout)
import Text.Printf (printf)

type Callback = CLong -> IO CLong

foreign import ccall unsafe "spin" unsafeSpin :: Callback
foreign import ccall unsafe "spin_eight" spinEight
  :: CLong -> CLong -> CLong -> CLong -> CLong -> CLong -> CLong -> Callback
foreign import ccall safe "call_back" callBack :: FunPtr Callback -> Callback
foreign import ccall safe "rest" rest :: IO CLong
foreign import ccall unsafe "measure" measure :: IO ()
foreign import ccall "wrapper" wrap :: Callback -> IO (FunPtr Callback)

-- They alternate, so that a frame too many or too few shows.
ping, pong :: Int -> Int
ping n | n < 2 = n | otherwise = pong (n - 1) + pong (n - 2)
pong n | n < 2 = 1 | otherwise = ping (n - 1) * 3 + ping (n - 2)
{-# NOINLINE ping #-}
{-# NOINLINE pong #-}

-- Thunks, and so update frames and collections.
data Tree = Leaf | Node Tree Int Tree

grow :: Int -> Tree
grow 0 = Leaf
grow n = Node (grow (n - 1)) n (grow (n `div` 2))
{-# NOINLINE grow #-}

weighLeft, weighRight :: Tree -> Int
weighLeft Leaf = 0
weighLeft (Node l n r) = weighRight l + n * weighRight r + 1
weighRight Leaf = 1
weighRight (Node l n r) = weighLeft r + n * weighLeft l + 2
{-# NOINLINE weighLeft #-}
{-# NOINLINE weighRight #-}

-- Arguments on the stack, and a jump table.
wide :: Int -> Int -> Int -> Int -> Int -> Int -> Int -> Int -> Int
wide a b c d e f g h = case a `rem` 8 of
  0 -> b + h
  1 -> c * g
  2 -> d - ping 2
  3 -> e + f
  4 -> f * h + 4
  5 -> g - b
  6 -> h + ping 3 + c
  _ -> 7
{-# NOINLINE wide #-}

-- Calls of a function that is not known.
repeatedly :: (Int -> Int) -> Int -> Int
repeatedly f = go 0
  where go total 0 = total
        go total n = let next = total + f n in next `seq` go next (n - 1)
{-# NOINLINE repeatedly #-}

partly :: (Int -> Int -> Int) -> Int -> Int
partly f n = let g = f n in g `seq` repeatedly g 200 + 1
{-# NOINLINE partly #-}

-- Across several chunks of stack.
down, deeper :: Int -> Int -> Int
down m 0 = ping m + 1
down m n = deeper m (n - 1) * 3 + n
deeper m n = down m n * 5 + n
{-# NOINLINE down #-}
{-# NOINLINE deeper #-}

recursing, lazily, applying, diving, catching, transacting, calling :: Int -> IO Int
recursing n = pure $! ping (17 + n) + 1
lazily n = pure $! weighLeft (grow (45 + n)) + 1
applying n = pure $! repeatedly (\a -> wide a n a n a n a n) (1500 + n) + partly (+) n
diving n = pure $! down (16 + n) (40 + n) + 1
catching n = do
  result <- (evaluate (ping (16 + n)) >> throwIO Overflow) `catch` handler
  pure $! result + 1
  where handler e = pure $! if e == Overflow then n else 0
transacting n = do
  result <- atomically (newTVar n >>= readTVar >>= \m -> pure $! ping (16 + m) + 1)
  pure $! result + 1
calling n = do
  a <- unsafeSpin (fromIntegral n + 9000)
  b <- spinEight 1 2 3 4 5 6 a 9000
  pure $! fromIntegral b + 1
{-# NOINLINE recursing #-}
{-# NOINLINE lazily #-}
{-# NOINLINE applying #-}
{-# NOINLINE diving #-}
{-# NOINLINE catching #-}
{-# NOINLINE transacting #-}
{-# NOINLINE calling #-}

-- Haskell calls C, which calls Haskell, twice over.
leaving, leavingAgain :: FunPtr Callback -> Callback
leaving back n = callBack back n >>= \result -> pure $! result + 1
leavingAgain back n = callBack back n >>= \result -> pure $! result + 2
{-# NOINLINE leaving #-}
{-# NOINLINE leavingAgain #-}

entered :: FunPtr Callback -> Callback
entered back n = leavingAgain back n >>= \result -> pure $! result + 3
{-# NOINLINE entered #-}

innermost :: Callback
innermost (-1) = rest >>= \result -> pure $! result + 4
innermost n = pure $! fromIntegral (ping (18 + fromIntegral n)) + 4
{-# NOINLINE innermost #-}

everything :: FunPtr Callback -> Int -> IO Int
everything back n = do
  a <- recursing n
  b <- lazily n
  c <- applying n
  d <- diving n
  e <- catching n
  f <- transacting n
  g <- calling n
  h <- leaving back (fromIntegral n)
  pure $! a + b + c + d + e + f + g + fromIntegral h
{-# NOINLINE everything #-}

-- Code that others wrote, and whose stacks are not listed.
libraries :: Int -> IO ()
libraries n = print (Map.size counts, sum parsed, length (show big))
  where numbers = sort [i * 7919 `mod` 1009 | i <- [n .. n + 300]]
        text = Text.pack (concat [printf "%d %.2f " i (sqrt (fromIntegral i) :: Double) | i <- numbers])
        counts = Map.fromListWith (+) [(word, 1 :: Int) | word <- Text.words (Text.toUpper text)]
        parsed = read (show numbers) :: [Int]
        big = product (map (toInteger . succ) numbers)

-- A negative count has no end.
rounds :: FunPtr Callback -> Int -> IO ()
rounds _ 0 = pure ()
rounds back count = everything back (count `mod` 2) >> rounds back (count - 1)
{-# NOINLINE rounds #-}

main :: IO ()
main = do
  [what] <- getArgs
  back <- wrap innermost >>= wrap . entered
  let ready = putStrLn "ready" >> hFlush stdout
  case what of
    "serve" -> rounds back 4 >> ready >> rounds back (-1) >> ready
    "sleep" -> ready >> leaving back (-1) >>= print
    "libraries" -> measure >> mapM_ libraries [1 .. 100]
    _ -> measure >> rounds back (read what) >> ready
