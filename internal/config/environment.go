package config

import (
	"slices"
	"strings"
)

// WithoutSecrets returns an environment for a command that must not learn how to log in as lagtop does.
func (s *Settings) WithoutSecrets(environment []string) []string {
	return slices.DeleteFunc(slices.Clone(environment), func(assignment string) bool {
		name, _, _ := strings.Cut(assignment, "=")
		return slices.Contains(s.secretVariables, name) || strings.HasPrefix(name, "LAGTOP_") && !holdsNoSecret(name)
	})
}

// holdsNoSecret reports whether a variable of lagtop's can hold no secret. One that it does not know may be a misspelt one.
func holdsNoSecret(variable string) bool {
	return slices.ContainsFunc(keyVariants(), func(s keyVariant) bool {
		mayBeInlineKey := strings.HasSuffix(s.name, "tls.key") || strings.HasSuffix(s.name, "tls.cert")
		return s.variable() == variable && !s.mayHoldSecret() && !mayBeInlineKey
	})
}

// secretVariables lists the variables of other names that lead to a secret, of any context.
func (c *Config) secretVariables(chosen values) []string {
	var variables []string
	c.referenced.Range(func(name, _ any) bool {
		variables = append(variables, name.(string))
		return true
	})
	sources := []values{chosen, c.env, c.file.top.values}
	for _, s := range c.file.contexts {
		sources = append(sources, s.values)
	}
	for _, source := range sources {
		for _, v := range source {
			if v.form == fromEnv {
				variables = append(variables, v.text)
			}
		}
	}
	if strings.EqualFold(chosen["sasl.mechanism"].text, mechanismIAM) {
		variables = append(variables, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
	}
	return variables
}

// getenvForClientFile notes what a properties file takes from the environment, which is where its secrets are kept.
func (c *Config) getenvForClientFile(name string) string {
	if name != "HOME" {
		c.referenced.Store(name, nil)
	}
	return c.getenv(name)
}
