// The regression of a person effect on the group and the covariates. Each of those puts one `value`
// into one `column` of a person's row of the design. `centre` is the mean row of the members.

// The coefficients, whose priors are independent normals. They are sampled along the `axes` of the
// design, guided by the persons' guides, allowing for residuals of SD `sd`.
vector coefficients_jacobian(vector z, data real prior, real sd, vector information, vector score,
                             data vector member, data array[,] int column,
                             data array[] vector value, data vector centre, data matrix axes,
                             data matrix axes_back, data vector variances) {
  int n = rows(z);
  vector[n] pull;
  vector[n] along;
  real total_information = 0;
  real total_score = 0;
  for (p in 1 : n) {
    pull[p] = 0;
  }
  for (j in 1 : rows(score)) {
    real weight = member[j] / (1 + information[j] * square(sd));
    real own = weight * score[j];
    total_information += weight * information[j];
    total_score += own;
    for (b in 1 : size(value)) {
      pull[column[b, j]] = fma(value[b, j], own, pull[column[b, j]]);
    }
  }
  for (p in 1 : n) {
    pull[p] -= centre[p] * total_score;
  }
  along = axes * pull;
  for (p in 1 : n) {
    real precision = variances[p] * total_information + inv_square(prior);
    along[p] = along[p] / precision + z[p] / sqrt(precision);
    jacobian += -(log(precision) + square(along[p] / prior)) / 2;
  }
  return axes_back * along;
}

// Each person's prior mean. These sum to zero over the members.
vector prior_means(vector coefficients, data array[,] int column, data array[] vector value,
                   data vector centre) {
  vector[rows(value[1])] means;
  real start = 0;
  for (p in 1 : rows(centre)) {
    start -= centre[p] * coefficients[p];
  }
  for (j in 1 : rows(means)) {
    means[j] = start;
    for (b in 1 : size(value)) {
      means[j] = fma(value[b, j], coefficients[column[b, j]], means[j]);
    }
  }
  return means;
}
