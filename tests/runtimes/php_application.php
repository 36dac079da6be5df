<?php
// SPDX-License-Identifier: GPL-2.0
//
// Answers a request with what Debian's PHP_CodeSniffer says of php_load.php.
require "PHP/CodeSniffer/autoload.php";

$_SERVER["argv"] = ["phpcs", "-q", "--report=emacs", "--standard=PSR1", __DIR__ . "/php_load.php"];
(new PHP_CodeSniffer\Runner)->runPHPCS();
