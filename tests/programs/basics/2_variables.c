/* Loads, stores, addition and branches. A failure's exit status says which test it was. */
volatile int three = 3;
volatile char letter = 'a';
int zeroed;

int main(void)
{
    int sum = 0;
    if (three != 3 || zeroed != 0)
        return 1;
    for (int i = -2; i <= three; i++)
        sum += i;
    if (sum != 3)
        return 2;
    letter += 2;
    return letter == 'c' ? 0 : 3;
}
