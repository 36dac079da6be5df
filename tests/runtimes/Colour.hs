-- SPDX-License-Identifier: GPL-2.0
--
-- HsColour as a server. Debian's own program is stripped, and its library is not.
--
-- Usage: colour QUESTION ANSWER, which are named pipes
module Main where

import Control.Monad (forever)
import GHC.IO.Handle.FD (openFileBlocking)
import Language.Haskell.HsColour (hscolour)
import Language.Haskell.HsColour.Colourise (defaultColourPrefs)
import Language.Haskell.HsColour.Output (Output (HTML))
import System.Environment (getArgs)
import System.IO

main :: IO ()
main = do
  [question, answer] <- getArgs
  putStrLn "ready" >> hFlush stdout
  forever $ do
    source <- openFileBlocking question ReadMode >>= hGetContents'
    page <- openFileBlocking answer WriteMode
    hPutStr page (hscolour HTML defaultColourPrefs True False "source" False source)
    hClose page
