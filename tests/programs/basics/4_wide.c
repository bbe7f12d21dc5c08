/* What most machines do in several instructions or in the library. */
volatile int small = -1234;
volatile long large = 123456789;
volatile double third = 1.0 / 3;

int main(void)
{
    if (small * 7 != -8638 || small / 10 != -123 || small % 100 != -34 || small >> 3 != -155)
        return 1;
    if (large + large != 246913578 || large / small != -100046 || large >> 20 != 117)
        return 2;
    if ((long long)large * large != 15241578750190521)
        return 3;
    return (int)(third * 3000 + 0.5) == 1000 ? 0 : 4;
}
