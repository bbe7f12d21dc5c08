/* Start-up reaches main, and its result is the exit status. */
int main(void) { return 0; }
