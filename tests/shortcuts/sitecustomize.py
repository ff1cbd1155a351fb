import atexit
import gc

atexit.register(gc.freeze)  # collecting every module as it exits is up to a quarter of a short process's work
