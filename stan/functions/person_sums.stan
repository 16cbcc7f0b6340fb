// Sums over a person's effects, for all persons at once. cpp/ has them in tuned form.

// The weighted sum of the first terms, less its mean over the members.
vector centred_sum(array[] vector terms, vector weights, data vector member) {
  vector[rows(member)] result = weights[1] * terms[1];
  for (l in 2 : rows(weights)) {
    result += weights[l] * terms[l];
  }
  return result - dot_product(member, result) / sum(member);
}

vector less_products(vector x, data array[] vector factors, array[] vector terms, int first,
                     int last) {
  vector[rows(x)] result = x;
  for (l in first : last) {
    result -= factors[l] .* terms[l];
  }
  return result;
}

// There is a fraction for each of the precisions, from `first` on.
vector less_fractions(data vector x, data array[] vector above, data array[] vector below,
                      vector precisions, int first) {
  vector[rows(x)] result = x;
  for (l in 1 : rows(precisions)) {
    result -= above[first + l - 1] ./ (below[first + l - 1] + precisions[l]);
  }
  return result;
}
