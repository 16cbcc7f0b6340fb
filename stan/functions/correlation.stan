// Correlation matrices of any size from one flat vector that holds, from `first` on, the atanh of
// the partial correlations, row by row.

array[,] real correlation_factor(vector partial, int first, int size) {
  array[size, size] real factor = rep_array(0.0, size, size);
  int at = first;
  for (r in 1 : size) {
    real left = 1;
    for (c in 1 : r - 1) {
      factor[r, c] = left * tanh(partial[at]);
      left /= cosh(partial[at]);
      at += 1;
    }
    factor[r, r] = left;
  }
  return factor;
}

// Of the correlations among the first n variables: 1 if they are independent, and n if they are one.
real mean_row_sum(array[,] real factor, int n) {
  real total = 0;
  for (c in 1 : n) {
    real column = 0;
    for (r in c : n) {
      column += factor[r, c];
    }
    total += square(column);
  }
  return total / n;
}

// The LKJ density in these coordinates, up to a constant.
real lkj_partial_lpdf(vector partial, int first, int size, real shape) {
  real total = 0;
  int at = first;
  for (r in 2 : size) {
    for (c in 1 : r - 1) {
      total -= (2 * shape + size - 1 - c) * log(cosh(partial[at]));
      at += 1;
    }
  }
  return total;
}
