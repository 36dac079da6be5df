<?php
// SPDX-License-Identifier: GPL-2.0
//
// The load that scripttest.py describes. In a request to php-fpm, its words are in $LOAD.

namespace Load;

function backtrace(): array
{
    $stack = [];
    $calls = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS);
    foreach ($calls as $at => $call) {
        $caller = $calls[$at + 1] ?? ["function" => "require"];
        $name = $caller["function"];
        if (in_array($name, ["require", "include", "eval"]))
            $name = "{main}";
        if (isset($caller["class"]))
            $name = strtok($caller["class"], "\0") . "::$name";
        $stack[] = [strtr($name, "\\", "/"), $call["file"] ?? null, $call["line"] ?? null];
    }
    return $stack;
}

function burn($count = 300)
{
    if (isset($GLOBALS["known"]))
        $GLOBALS["known"][json_encode(backtrace())] = true;
    $count = $count * $GLOBALS["pace"] >> 3;
    for ($sum = 0; $count > 0; $count--)
        $sum += $count & 3;
    return $sum;
}

// None of these lines stores the instruction pointer.
function lines()
{
    burn(1);
    for ($i = $a = $b = $c = 0; $i < 1000; $i++) {
        $a = $a + $i + $i + $i + $i; // hot
        $b = $b + $i + $i + $i + $i; // hot
        $c = $c + $i + $i + $i + $i; // hot
    }
    return $a + $b + $c;
}

function recurse($depth)
{
    if ($depth)
        return recurse($depth - 1) + 1;
    return burn();
}

function called_back()
{
    $list = [5, 3, 8, 1, 9, 2];
    usort($list, function ($a, $b) {
        burn(10);
        return $a <=> $b;
    });
    array_map(function ($item) {
        preg_replace_callback("/./", fn ($found) => burn(20), "ab");
    }, [1, 2, 3]);
    md5(str_repeat("x", 2000));
}

class Größe implements \IteratorAggregate
{
    function __get($name)
    {
        return burn(100);
    }

    function __call($name, $arguments)
    {
        return burn(100);
    }

    function __destruct()
    {
        burn(100);
    }

    function getIterator(): \Generator
    {
        burn(100);
        yield 1;
    }
}

// The destructor runs when this frame is unlinked, and its loop is still there.
function holds($unused)
{
    burn(1);
    $object = new Größe;
    $object->property;
    $object->method();
    foreach ($object as $item)
        burn(10);
}

function inner()
{
    for ($i = 0; $i < 3; $i++)
        yield burn(100);
}

function delegate($depth)
{
    burn(1);
    yield from $depth ? delegate($depth - 1) : inner();
    burn(1);
}

function thrower()
{
    $object = new Größe;
    burn(100);
    throw new \Exception;
}

function catcher()
{
    try {
        array_map("Load\\thrower", [1]);
    } catch (\Exception) {
        burn(100);
    }
}

function handler()
{
    burn(200);
}

// The loop warns from its cold part.
function warned()
{
    set_error_handler("Load\\handler");
    $sum = "1 apple" + 1;
    restore_error_handler();
}

function in_fiber($depth)
{
    for (;;) {
        burn(500);
        if ($depth)
            fibers($depth - 1);
        \Fiber::suspend();
    }
}

function fibers($depth)
{
    static $fibers;

    if (isset($fibers[$depth]))
        $fibers[$depth]->resume();
    else
        ($fibers[$depth] = new \Fiber("Load\\in_fiber"))->start($depth);
}

// Each is freed, and the next one gets its addresses.
function churn($round)
{
    if ($round % 2)
        eval("\Load\burn(200);");
    else
        eval("\n\n\Load\burn(200);");
}

function work($round)
{
    // A sample's cost shifts the next one, so with a fixed start or pace some parts get none.
    $GLOBALS["pace"] = 2 + $round * 7 % 17;
    burn($round * $round * 1277 % 3301);
    lines();
    recurse(12);
    called_back();
    array_map("Load\\holds", [1]);
    holds(1);
    foreach (delegate(3) as $item)
        burn(10);
    catcher();
    warned();
    churn($round);
    fibers(1);
}

function cpu_seconds()
{
    burn(1);
    $used = getrusage();
    return $used["ru_utime.tv_sec"] + $used["ru_stime.tv_sec"] +
        ($used["ru_utime.tv_usec"] + $used["ru_stime.tv_usec"]) / 1e6;
}

function nap()
{
    echo json_encode(backtrace()), "\nready\n", sleep(100000);
}

[$mode, $seconds] = [...explode(" ", $_SERVER["LOAD"] ?? implode(" ", array_slice($argv, 1))), 0];
$pace = 8;
if ($mode == "sleep")
    array_map("Load\\nap", [1]);
if ($mode == "known")
    $known = [];
$end = $mode == "serve" ? INF : cpu_seconds() + $seconds;
for ($round = 0; $round < 16 || $round % 16 || cpu_seconds() < $end; $round++) {
    work($round);
    if ($mode == "serve" && $round == 100)
        echo "ready\n", flush();
}
if ($mode == "known")
    echo "[", implode(",", array_keys($known)), "]\n";
