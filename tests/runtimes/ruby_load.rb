# SPDX-License-Identifier: GPL-2.0
#
# The load that scripttest.py describes. A second thread does the work, while the first waits.
MODE, SECONDS = ARGV
$stdout.sync = true
$pace = 8

OWN = /<|\b(#{File.read(__FILE__, encoding: "UTF-8").scan(/def (?:self.)?(\w+)/).join("|")})$/

# As JSON. A backtrace gives a C method its caller's file and line.
def backtrace(locations, c_method = nil)
  frames = locations.map do |at|
    OWN.match?(at.label) ? %(["#{at.label}","#{at.path}",#{at.lineno}]) : %(["#{at.label}",null,null])
  end
  frames.unshift(%(["#{c_method}",null,null])) if c_method
  "[#{frames.join(",")}]"
end

def burn(count)
  count = count * $pace / 8
  count -= 1 while count > 0
end

def lines
  a = b = c = i = 0
  while (i += 1) < 150
    a = a + i + i + i + i + i + i # hot
    b = b + i + i + i + i + i + i # hot
    c = c + i + i + i + i + i + i # hot
  end
end

def recurse(depth)
  if depth > 0
    recurse(depth - 1)
  else
    burn(200)
  end
end

def yielder
  yield
end

def called_back
  [5, 3, 8, 1].sort_by do |item|
    (1..3).map do
      burn(5)
    end
    item
  end
  "ab".gsub(/./) { yielder { burn(50) } || "" }
  20.times { burn(0) }
end

module Maße
  class Größe
    def self.make
      new
    end

    def initialize
      burn(100)
    end

    def to_s
      burn(100)
      "size"
    end

    def method_missing(name)
      burn(100)
    end

    define_method(:defined) { burn(100) }
  end
end

def methods_of_all_kinds
  object = Maße::Größe.make
  [object].join
  object.missing
  object.defined
end

def thrower
  burn(50)
  throw :ball
end

def raiser
  raise ERROR
ensure
  burn(100)
end

def catcher
  catch(:ball) { thrower }
  raiser
rescue RuntimeError
  burn(100)
end

def in_fiber
  while true
    burn(1500)
    Fiber.yield
  end
end

# Each is freed, and a later one gets its addresses.
def churn(round)
  eval(round % 64 == 0 ? "burn(900)" : "\n\nburn(900)", nil, "churned", 1)
end

def work(round)
  # A sample's cost shifts the next one, so with a fixed start or pace some parts get none.
  $pace = 2 + round * 7 % 17
  burn(round * round * 463 % 1201)
  lines
  recurse(12)
  called_back
  methods_of_all_kinds
  catcher
  $fiber.resume if round % 4 == 0
  churn(round) if round % 32 == 0
end

def cpu_seconds
  Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
end

def nap
  puts(backtrace(caller_locations(0)), "ready") || sleep
end

def rounds
  [1].each_with_index { nap } if MODE == "sleep"
  $fiber = Fiber.new { in_fiber }
  $fiber.resume
  finish = MODE == "serve" ? Float::INFINITY : cpu_seconds + SECONDS.to_f
  round = 0
  while round < 65 || round % 16 != 0 || cpu_seconds < finish
    work(round)
    puts "ready" if MODE == "serve" && round == 100
    round += MODE == "known" ? 32 : 1
  end
end

ERROR = RuntimeError.new.tap { |error| error.set_backtrace([]) }
known = {}
tracer = TracePoint.new(:line, :call, :b_call, :c_call) do |event|
  known[backtrace(caller_locations(1), event.event == :c_call && event.method_id)] = true
end

Thread.new do
  Thread.current.name = "measured" unless MODE == "sleep"
  tracer.enable(target_thread: Thread.current) if MODE == "known"
  rounds
  tracer.disable
  Thread.current.name = "done"
end.join
puts "[#{known.keys.join(",")}]" if MODE == "known"
