double grid[1024][1024];

int main(void) {
    for (int column = 1; column < 1024; column++)
        for (int row = 0; row < 1024; row++)
            grid[row][column] += grid[row][column - 1] + row;
    return grid[0][1023];
}
