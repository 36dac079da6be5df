(* SPDX-License-Identifier: GPL-2.0 *)
(* OCaml: a closure under the standard library, within an exception handler. *)

external probe : unit -> unit = "probe" [@@noalloc]

let[@inline never] inner n = probe (); n + 1

let[@inline never] outer list =
  try List.length (List.map inner list) with Not_found -> 0

let () = exit (outer [1] - 1)
