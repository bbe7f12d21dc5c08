/* Where a nested function's caller, or its trampoline, leaves the frame of the function around it. */
void *__static_chain;
