// Correlation matrices of any size from one flat vector: the partial correlations' atanh, by row.

matrix correlation_factor(vector partial, int size) {
  matrix[size, size] factor = rep_matrix(0, size, size);
  int at = 1;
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

// The LKJ density in these coordinates, up to a constant.
real lkj_partial_lpdf(vector partial, int size, real shape) {
  real total = 0;
  int at = 1;
  for (r in 2 : size) {
    for (c in 1 : r - 1) {
      total -= (2 * shape + size - 1 - c) * log(cosh(partial[at]));
      at += 1;
    }
  }
  return total;
}
