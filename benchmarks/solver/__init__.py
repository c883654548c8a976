"""Our solver beside glmnet, adelie, glum, skglm and scikit-learn."""
