"""What finished runs show: measures of champions, statistics and the verdict."""
