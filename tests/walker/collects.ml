(* SPDX-License-Identifier: GPL-2.0 *)
(* Calls the collector from within a try, where OCaml 4's CFI is 16 bytes off.
   It does without Stdlib, whose calls to C pop and restore their return
   address: the stepper would take that for a return. *)

external keep : 'a -> 'a = "%opaque"

let[@inline never] allocate count =
  try
    for i = 1 to count do
      let _ = keep (i, i) in ()
    done
  with Not_found -> ()

let () = allocate 2000
