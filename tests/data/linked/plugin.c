/* A library that is opened at run time. */
long squares[24];

long plug(int count) {
    for (int at = 0; at < count; ++at) {
        squares[at] = at * at; /* plug */
    }
    return squares[count - 1];
}
