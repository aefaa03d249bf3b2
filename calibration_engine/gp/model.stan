// One block of the calibration model: a group of experts, or one independent expert.
// A curve is the polynomial through the Gaussian process's values at Chebyshev nodes.
functions {
  real mean_of(int link, real latent) {
    real mu;
    if (link == 1) {
      mu = 0.01 * (log1p_exp(100 * latent) - log1p_exp(100 * (latent - 1)));
    } else if (link == 2) {
      mu = inv_logit(latent);
    } else {
      mu = 0.5 * erfc(-latent / sqrt2());
    }
    return 1e-12 + (1 - 2e-12) * fmin(mu, 1);
  }
}
data {
  int<lower=1, upper=3> link;
  int<lower=0, upper=1> hierarchical;
  int<lower=0, upper=1> random_effect;
  int<lower=1> experts;
  int<lower=1> seeds;
  int<lower=0> answers;
  int<lower=1> terms;

  array[terms] real nodes;
  real<lower=0> jitter;
  matrix[terms, terms] to_coefficients;
  matrix[seeds, terms] to_seeds;
  vector<lower=0, upper=1>[seeds] truth;

  array[answers] int<lower=1, upper=experts> expert;
  array[answers] int<lower=1, upper=seeds> seed;
  vector<lower=0, upper=1>[answers] estimate;
  vector<lower=0>[answers] stated;  // all ones without stated uncertainty

  real variance_scale, variance_max;
  real inverse_length_scale, inverse_length_min, inverse_length_max;
  real noise_scale, noise_max;
  real precision_shape, precision_scale;
}
transformed data {
  int curves = experts + hierarchical;
  vector[seeds] start = link == 1 ? truth : link == 2 ? logit(truth) : zeros_vector(seeds);
}
parameters {
  vector<lower=0, upper=variance_max>[curves] variance;
  vector<lower=inverse_length_min, upper=inverse_length_max>[curves] inverse_length;
  vector<lower=0>[experts] precision;
  vector<lower=0, upper=noise_max>[experts * random_effect] noise;
  matrix[terms, curves] score;
  vector[answers * random_effect] effect;
}
transformed parameters {
  matrix[terms, curves] at_nodes;
  for (c in 1:curves) {
    matrix[terms, terms] kernel = gp_exp_quad_cov(nodes, 1.0, inv(sqrt2() * inverse_length[c]));
    at_nodes[:, c] = cholesky_decompose(add_diag(kernel, jitter)) * (sqrt(variance[c]) * score[:, c]);
  }
}
model {
  matrix[seeds, curves] at_seeds = to_seeds * at_nodes;
  vector[experts] total = variance[:experts];
  vector[answers] latent;
  vector[answers] mu;
  vector[answers] eta = precision[expert] .* stated;

  for (a in 1:answers) latent[a] = at_seeds[seed[a], expert[a]];
  if (hierarchical) {
    latent += at_seeds[seed, curves];
    total += variance[curves];
  }
  if (random_effect) {
    latent += sqrt(noise)[expert] .* effect;
    total += noise;
  }
  latent = link == 3 ? latent .* inv_sqrt(total)[expert] : latent + start[seed];
  for (a in 1:answers) mu[a] = mean_of(link, latent[a]);

  variance ~ cauchy(0, variance_scale);
  inverse_length ~ cauchy(0, inverse_length_scale);
  precision ~ gamma(precision_shape, inv(precision_scale));
  noise ~ cauchy(0, noise_scale);
  to_vector(score) ~ std_normal();
  effect ~ std_normal();
  estimate ~ beta_proportion(mu, eta);
}
generated quantities {
  matrix[curves, terms] coefficients = (to_coefficients * at_nodes)';
}
