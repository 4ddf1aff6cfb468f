package tui

func (r *root) showGroups()      {}
func (r *root) showTopics()      {}
func (r *root) showEvents()      {}
func (r *root) showHelp()        {}
func (r *root) ShowGroup(string) {}
