"""Plain answers in the user's own code, from `type(v)` and from calls that read a value whole, such as `json.dumps`.

No view can pass for the original with those. So while a runtime works, the user's functions that name such a call are
rewritten to pass a snapshot. `listed` has the calls, `choosing` picks the functions, and `hooks` rewrites them.
"""
